"""What a run is: its plan, stages, requests and results. A race is a run of one stage."""
