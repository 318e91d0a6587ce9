//! genlab's Gen backend and the interfaces of its allocators and schedulers.
