"""Theme and painters, shared by everything that shows a race."""
