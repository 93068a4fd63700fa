quadsim fly:
- 0 if completed
- 0 if its duration is reached
- 1 if crashed
- 1 if failsafe
- 2 if bad input
- 2 if a bad option
- 130 if SIGINT
- 143 if SIGTERM
