"""English words that redaction must tell from names, in lower case."""

# They are also names or acronyms, as in "US", "WHO" and "Will".
FUNCTION_WORDS = frozenset(
    """
    a am an and are as at be but by can do for go he her him his i if in is it may me my no not of
    on or our she so the their them they this to up us was we who will with you your
    """.split()
)

# They are also people's names.
ORDINARY_WORDS = frozenset(
    """
    amber angel april archer art august autumn baker ball banks barber bass bean bell berry best
    bill bird bishop black block blue bob bond book booth bridge bridges bright brook brooks brown
    buck burns bush butcher butler call carpenter carter case cash castle chance chase cherry child
    chip church clay cliff close cook cross crystal daisy dale dawn day dean drew driver duke earl
    early east faith farmer field fields fish fisher flowers ford forest foster fox frank free
    french friend frost gates gene glass gold good grace grant gray green grey guest guy hall hand
    hardy hazel head heath hill holly hood hope house hunt hunter iris ivy jack jobs joy judge just
    key king knight lake lamb lane large law lily little long lord love low major man march mark
    marsh mason max miles miller mills min moon more new noble north page park parks pat pearl penny
    pike pool pope porter post potter power powers price prince quick rain ray read reed rice rich
    river rivers rob rock rose ruby rush sage sharp shepherd short silver singer small smart snow
    song spring stone storm street strong sue summer sun swift tan turner wade walker wall ward
    waters weeks wells west white wild winter wise wolf wood woods york young
    """.split()
)

GENERATIONS = frozenset(["jr", "sr", "ii", "iii", "iv"])

# Titles and particles, which name nobody by themselves.
NOT_NAME_PARTS = frozenset(
    """
    al and bin da dame de del della den der di dos dr du el esq ibn ii iii iv jr la lady le md miss
    mr mrs ms mx of phd prof rev sir sr st ter the van von zu
    """.split()
)
