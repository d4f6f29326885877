"""Problems turned into plain ones. What is found there is mapped back before the verdict."""
