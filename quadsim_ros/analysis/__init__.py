"""What is made of flights: reports, exports, fits, sweeps and verification."""
