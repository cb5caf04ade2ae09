"""From a course's export to a score and a page of feedback for each student."""
