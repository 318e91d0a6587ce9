//! genlab's result schema, tables and plots.
