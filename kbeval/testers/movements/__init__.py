"""Why a rate moved: its totals by day and segment, breaks in them, and the other causes."""
