"""Ranking methods. Each takes the same candidates in several cohorts, and scores them in each."""
