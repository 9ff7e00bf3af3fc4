"""Read the cells of xlsx and ods workbooks, as their user sees them, for lists/workbook.py."""
