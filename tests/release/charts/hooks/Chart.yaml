apiVersion: v2
name: hooks
version: 1.0.0
description: Every hook event, kind of weight and delete policy, and a password that lookup keeps
