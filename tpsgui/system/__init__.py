"""What every layer needs from the machine: folders, files, child processes, network settings."""
