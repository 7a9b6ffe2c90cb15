import click

from reflect.cli.options import MAINTENANCE, Session, reflect_command


@reflect_command(
    "completion",
    MAINTENANCE,
    "completion bash >> ~/.bashrc",
    "completion fish > ~/.config/fish/completions/reflect.fish",
)
@click.argument("shell", type=click.Choice(("bash", "zsh", "fish")))
def command(_: Session, shell: str) -> None:
    """Print the script that makes your shell complete reflect's commands."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(click.get_current_context().find_root().command, {}, "reflect", "_REFLECT_COMPLETE").source())
