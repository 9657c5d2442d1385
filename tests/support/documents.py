"""Strategies that damage a valid document."""

from hypothesis import strategies as st

anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=2)
    ),
    max_leaves=4,
)


def damaged(document, data, junk):
    """The document, with one value at any depth replaced."""
    block = document
    while True:
        key = data.draw(
            st.sampled_from(list(block) if isinstance(block, dict) else range(len(block)))
        )
        if not (isinstance(block[key], dict | list) and block[key] and data.draw(st.booleans())):
            block[key] = junk
            return document
        block = block[key]
