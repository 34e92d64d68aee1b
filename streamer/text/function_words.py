"""English words that say little of a text's subject."""

from streamer.text.terms import stem, words

FUNCTION_STEMS = frozenset(
    stem(word)
    for word in words(
        "a an the this that these those some any no not and or but if than as so of to in on at by"
        " for from with into about over after up out i you he she it we they me my your his her its"
        " our their them who which what when there is are was were be been am has have had do does"
        " did will would can could may should also s t"
    )
)
