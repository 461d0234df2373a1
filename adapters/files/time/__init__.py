"""From cells to real time: dates, stamps, zones, clock changes and the step."""
