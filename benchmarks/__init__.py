"""Every published table, one command each."""
