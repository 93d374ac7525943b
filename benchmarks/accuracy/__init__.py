"""How often a diagnosis is right. Run it with: python -m benchmarks.accuracy"""
