"""What one call costs, beside the frameworks that people use now."""
