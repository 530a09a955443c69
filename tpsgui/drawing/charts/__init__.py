"""Draws a `wording.chart.Chart` with Qt's painter, for the screen and for files alike."""
