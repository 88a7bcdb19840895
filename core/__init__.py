"""What everything shares: samples, cameras, lights, colour and files."""
