"""A command's help, with its flags grouped by purpose."""

import click

# The few flags that most people need come first, under "Options". Any flag not named here does too.
_GROUPS = {
    "Redaction": "--numbered --pseudonyms",
    "Finding more or less": "--min-confidence --recall-bias --fixed",
    "More detail": "--marginals --nbest",
    "Choosing what to label": "--least-confident --already-labelled",
    "Learning from a teacher": "--teacher-model --type --silver --budget --max-tokens",
    "More evidence": "--lexicon --pattern --feature --use-columns --vectors --encoder",
    "Splitting raw text": "--tokens --sentences --abbreviations",
    "The learner and its optimiser": (
        "--learner --preset --optimizer --epochs --step --l2 --batch-size --average --seed"
    ),
    "The model file": "--min-documents --description",
    "Reading the input": (
        "--format --encoding --text-field --spans-field --columns --tag-names --unknown-tag "
        "--offsets --map-type --nested --skip-unlabelled --skip-bad"
    ),
    "Cores and machines": "--threads --scheduler",
}


class GroupedCommand(click.Command):
    """A command with too many flags for one list."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        titles = {flag: title for title, flags in _GROUPS.items() for flag in flags.split()}
        groups: dict[str, list[tuple[str, str]]] = {title: [] for title in ["Options", *_GROUPS]}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                groups[titles.get(option.opts[-1], "Options")].append(record)
        for title, records in groups.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)
