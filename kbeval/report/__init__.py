"""What results are written with: paragraphs, pages and charts. Knows no particular result."""
