"""Tests that need several servers, other programs, or a fault."""
