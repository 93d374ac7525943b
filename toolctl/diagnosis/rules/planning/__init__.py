"""Was it the right tool, at the right time?"""
