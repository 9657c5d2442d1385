"""The built-in simulator. It loads no control system and opens no network socket."""
