"""What shows a race: panes, charts and standings."""
