<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.CartTest" tests="3" skipped="1" failures="1" errors="0" timestamp="2027-01-04T15:40:15.425Z" time="0.012">
  <properties/>
  <testcase name="bad" classname="shop.CartTest" time="0.008">
    <failure message="java.lang.AssertionError: wrong total" type="java.lang.AssertionError">java.lang.AssertionError: wrong total
	at shop.CartTest.bad(CartTest.java:5)
</failure>
  </testcase>
  <testcase name="good" classname="shop.CartTest" time="0.0"/>
  <testcase name="later" classname="shop.CartTest" time="0.0">
    <skipped/>
  </testcase>
  <system-out><![CDATA[]]></system-out>
  <system-err><![CDATA[]]></system-err>
</testsuite>
