//! The Intel Gen instruction set: encoder, decoder, assembly text and legality rules.
