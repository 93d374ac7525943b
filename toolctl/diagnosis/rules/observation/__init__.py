"""Was the result sound, and used truthfully?"""
