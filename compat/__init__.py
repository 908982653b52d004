"""Makes fairseq 0.12.2 run on current Python, torch and numpy. Used only while our wheel is built."""
