"""The digital twin in the What-if panel: its two tabs, and what keeps it calibrated."""
