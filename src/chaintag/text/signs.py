"""Single characters for kernels to compare with: `ord(".")` in a kernel is slow to compile."""

DOT, ELLIPSIS, COLON, SLASH = map(ord, ".…:/")
AMPERSAND, AT, HASH, MINUS, UNDERSCORE = map(ord, "&@#-_")
LEFT_BRACKET, RIGHT_BRACKET = map(ord, "()")
BLANK, RETURN, LINE_FEED, FORM_FEED = map(ord, " \r\n\f")
NEXT_LINE, LINE_SEPARATOR, PARAGRAPH_SEPARATOR = 0x85, 0x2028, 0x2029
TAB, EN_DASH, EM_DASH = map(ord, "\t–—")
ZERO_WIDTH_JOINER = 0x200D
