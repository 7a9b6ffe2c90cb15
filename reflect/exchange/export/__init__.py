"""`reflect export`: accepted lessons and skills, written into the files that agents read."""
