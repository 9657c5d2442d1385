"""RF fault detection: the detector, its alarms and their events."""
