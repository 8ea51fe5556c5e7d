"""The long-lived Linux processes that fork a judge and a confined student for each submission."""
