"""What is asked, in one form for every protocol."""
