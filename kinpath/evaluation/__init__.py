"""Quality on hidden facts."""
