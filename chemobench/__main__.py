"""The `chemobench` command. Ctrl-C is taken care of before anything slow is imported."""

from chemobench.cli import interrupt


def main() -> None:
    interrupt.install()
    from chemobench.cli.main import main as command

    command()


if __name__ == "__main__":
    main()
