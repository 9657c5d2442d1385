"""The tabs of the Tuning panel. Each is built when first opened, and drawn only while shown."""
