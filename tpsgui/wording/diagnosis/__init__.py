"""A diagnosis in words and charts, for the window, the terminal and a ticket."""
