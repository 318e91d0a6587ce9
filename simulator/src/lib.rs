//! A cycle-approximate simulator of the Intel Gen execution unit.
