"""Reports of benchmarks: for the terminal, a browser, paper and spreadsheets."""
