"""Taking one type out as CSV, an Excel workbook or JSON Lines."""
