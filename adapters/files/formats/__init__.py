"""What well-known sources leave unsaid in their files. One file for each source."""
