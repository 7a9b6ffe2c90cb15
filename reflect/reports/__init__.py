"""Reports: why a note is believed, what is wrong with the files or the installation, and what worked."""
