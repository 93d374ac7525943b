"""Were the arguments right?"""
