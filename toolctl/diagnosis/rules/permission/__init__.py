"""Was it allowed?"""
