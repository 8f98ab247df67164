"""The Lark grammar of `.kb` files."""
