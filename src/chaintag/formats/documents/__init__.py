"""The text of PDF, Word, HTML and mail files, and the cells of workbooks. A library reads each."""
