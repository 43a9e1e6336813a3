pub(crate) use crate::solution::kind::Source;
