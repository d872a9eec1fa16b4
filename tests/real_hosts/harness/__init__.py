"""Runs real agent hosts against mudpuppy and a scripted model, cut off from this machine."""
