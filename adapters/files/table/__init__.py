"""From bytes to cells and numbers: containers, layouts, columns and their spelling."""
